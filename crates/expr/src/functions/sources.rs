use std::net::{IpAddr, Ipv4Addr, ToSocketAddrs};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering};

use super::{Function, Outcome, source};
use crate::error::excerpt;
use crate::eval::Args;
use crate::value::Type::{Number, Text};
use crate::value::Value;

static NEXT_INT: AtomicI64 = AtomicI64::new(0);

static HOSTNAME: LazyLock<String> = LazyLock::new(|| hostname::get().unwrap_or_default().to_string_lossy().into());

static ADDRESS: LazyLock<String> = LazyLock::new(|| {
    let addresses = (HOSTNAME.as_str(), 0).to_socket_addrs().into_iter().flatten();
    let address = addresses.map(|address| address.ip()).min_by_key(IpAddr::is_ipv6);
    address.unwrap_or(Ipv4Addr::LOCALHOST.into()).to_string()
});

#[rustfmt::skip]
pub(super) fn table() -> Vec<Function> {
    vec![
        source("literal(value)", Text, "The value as text, to call functions on.", |_, args| Ok(args.text(0)?.into())),
        source("UUID()", Text, "A random UUID.", |_, _| Ok(uuid::Uuid::new_v4().to_string().into())),
        source("random()", Number, "A random whole number from 0 up to 2^63.", |_, _| Ok(fastrand::i64(0..).into())),
        source("nextInt()", Number, "0, 1, 2 and so on: one count for the whole program, which restarts with it.",
            |_, _| Ok(NEXT_INT.fetch_add(1, Ordering::Relaxed).into())),
        source("hostname(qualified?)", Text,
            "The computer's name as the system has it. `false` leaves out any domain.", hostname),
        source("ip()", Text, "The address that the computer's name resolves to.", |_, _| Ok(ADDRESS.as_str().into())),
        source("thread()", Text, "The name of the thread that evaluates the expression.",
            |_, _| Ok(std::thread::current().name().unwrap_or("unnamed").to_owned().into())),
        source("getStateValue(name)", Text,
            "A value from the processor's state. An error in a processor that offers none.", state),
        source("getUri(scheme, userInfo, host, port, path, query, fragment)", Text,
            "A URI with each part escaped. Leave a part out with `null`, and the port with -1.", uri),
    ]
}

fn hostname<'a>(_: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    let short = HOSTNAME.split('.').next().filter(|_| HOSTNAME.parse::<IpAddr>().is_err());
    let wants_short = args.value(0)?.boolean()? == Some(false);
    Ok(short.filter(|_| wants_short).unwrap_or(&HOSTNAME).into())
}

fn state<'a>(_: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    let state = args.scope.attributes.state().ok_or("this processor offers no state to expressions")?;
    Ok(args.text(0)?.and_then(|name| state.get(&name)).into())
}

fn uri<'a>(_: Value<'a>, args: &Args<'_, 'a>) -> Outcome<'a> {
    let part = |index| args.text(index).map(|text| text.filter(|text| !text.is_empty()));
    let invalid = |name: &str, text: &str| format!("{} is not a valid {name}", excerpt(text));
    let is_made_of = |text: &str, marks: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
    let mut uri = String::new();
    if let Some(scheme) = part(0)? {
        if !is_made_of(&scheme, "+-.") {
            return Err(invalid("scheme", &scheme).into());
        }
        uri.extend([&scheme, ":"]);
    }
    let port = args.required(3, Args::whole)?;
    if let Some(host) = part(2)? {
        uri.push_str("//");
        if let Some(user) = part(1)? {
            push_escaped(&mut uri, &user, ";:&=+$,");
            uri.push('@');
        }
        match host.trim_matches(['[', ']']).parse::<std::net::Ipv6Addr>() {
            Ok(address) => uri.push_str(&format!("[{address}]")),
            Err(_) if is_made_of(&host, "-._") => uri.push_str(&host),
            Err(_) => return Err(invalid("host", &host).into()),
        }
        if port >= 0 {
            uri.push_str(&format!(":{port}"));
        }
    }
    if let Some(path) = part(4)? {
        if !uri.is_empty() && !path.starts_with('/') {
            return Err(format!("the path {} must start with /", excerpt(&path)).into());
        }
        push_escaped(&mut uri, &path, ";:@&=+$,/");
    }
    for (index, mark) in [(5, '?'), (6, '#')] {
        if let Some(text) = part(index)? {
            uri.push(mark);
            push_escaped(&mut uri, &text, ";:@&=+$,/?[]");
        }
    }
    Ok(uri.into())
}

fn push_escaped(uri: &mut String, text: &str, allowed: &str) {
    for c in text.chars() {
        if c.is_alphanumeric() || "_-!.~'()*".contains(c) || allowed.contains(c) {
            uri.push(c);
        } else {
            uri.extend(c.encode_utf8(&mut [0; 4]).bytes().map(percent_encoding::percent_encode_byte));
        }
    }
}
