//! The virtual table through which SQLite pulls records.
#![allow(unsafe_code, reason = "rusqlite's traits for virtual tables are unsafe to implement")]

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_int};

use compact_str::CompactString;
use leat_record::Value;
use rusqlite::vtab::{Context, Filters, IndexInfo, Module, VTab, VTabConnection, VTabCursor};
use rusqlite::{Connection, Error, Result, ffi};

use super::column::{Class, Sql};
use super::table::{Profile, SharedScan};

/// Makes the records of `scan` the table `name`, which can be gone over once.
pub fn add_table(connection: &Connection, name: &str, index: usize, profile: &Profile, scan: SharedScan) -> Result<()> {
    const MODULE: Module<Table> = Module::eponymous_only_module();
    let columns = profile.columns.values().map(|column| (column.name.clone(), column.class())).collect();
    let declaration = CString::new(format!("CREATE TABLE x({})", profile.declaration(index)))?;
    connection.create_module(name, &MODULE, Some(Definition { declaration, columns, scan }))
}

#[derive(Clone)]
struct Definition {
    declaration: CString,
    columns: Vec<(CompactString, Class)>,
    scan: SharedScan,
}

#[repr(C)]
struct Table {
    base: ffi::sqlite3_vtab,
    definition: Definition,
}

// SAFETY: only SQLite touches the pointers in `base`, on the thread that has the connection.
unsafe impl Send for Table {}

// SAFETY: the struct is `repr(C)` and starts with `sqlite3_vtab`.
unsafe impl VTab for Table {
    type Aux = Definition;
    type Cursor<'a> = Cursor<'a>;

    fn connect(
        _: &mut VTabConnection,
        definition: Option<&Definition>,
        _module: &str,
        _database: &str,
        _table: &str,
        _arguments: &[&str],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let definition = definition.ok_or(Error::InvalidQuery)?.clone();
        Ok((definition.declaration.clone().into(), Self { base: ffi::sqlite3_vtab::default(), definition }))
    }

    fn best_index(&self, _: &mut IndexInfo) -> Result<bool> {
        Ok(true)
    }

    fn open(&self) -> Result<Cursor<'_>> {
        Ok(Cursor { base: ffi::sqlite3_vtab_cursor::default(), definition: &self.definition, row: 0, ended: false })
    }
}

#[repr(C)]
struct Cursor<'a> {
    base: ffi::sqlite3_vtab_cursor,
    definition: &'a Definition,
    row: i64,
    ended: bool,
}

// SAFETY: the struct is `repr(C)` and starts with `sqlite3_vtab_cursor`.
unsafe impl VTabCursor for Cursor<'_> {
    fn filter(&mut self, _: c_int, _: Option<&CStr>, _: &Filters) -> Result<()> {
        if self.row > 0 {
            return Err(Error::ModuleError("the records cannot be gone over a second time".into()));
        }
        self.next()
    }

    fn next(&mut self) -> Result<()> {
        let mut scan = self.definition.scan.lock();
        self.row += 1;
        // A panic must not unwind into C.
        let advanced = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| scan.advance()));
        match advanced.map_err(|_| Error::UnwindingPanic)? {
            Ok(more) => self.ended = !more,
            Err(error) => return Err(Error::ModuleError(scan.error.insert(error).to_string())),
        }
        Ok(())
    }

    fn eof(&self) -> bool {
        self.ended
    }

    fn column(&self, context: &mut Context, at: c_int) -> Result<()> {
        let Some((name, class)) = self.definition.columns.get(at as usize) else {
            return Ok(());
        };
        context.set_result(Sql(self.definition.scan.lock().current.get(name).unwrap_or(&Value::Null), *class))
    }

    fn rowid(&self) -> Result<i64> {
        Ok(self.row)
    }
}
