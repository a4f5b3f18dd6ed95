//! Reading NiFi's JSON, in which any field may be missing or null, and a number may be text.

use serde_json::Value;

pub trait Fields {
    /// `None` if it is blank.
    fn text(&self, key: &str) -> Option<&str>;
    fn number(&self, key: &str) -> Option<f64>;
    fn list(&self, key: &str) -> &[Value];
    fn texts(&self, key: &str) -> Vec<String>;
    fn entries(&self, key: &str) -> impl Iterator<Item = (&String, &Value)>;

    fn owned(&self, key: &str) -> Option<String> {
        self.text(key).map(String::from)
    }

    /// The type without its package.
    fn short_type(&self) -> &str {
        self.text("type").and_then(|name| name.rsplit('.').next()).unwrap_or_default()
    }
}

impl Fields for Value {
    fn text(&self, key: &str) -> Option<&str> {
        self[key].as_str().filter(|text| !text.trim().is_empty())
    }

    fn number(&self, key: &str) -> Option<f64> {
        self[key].as_f64().or_else(|| self.text(key)?.trim().parse().ok())
    }

    fn list(&self, key: &str) -> &[Value] {
        self[key].as_array().map_or(&[], Vec::as_slice)
    }

    fn texts(&self, key: &str) -> Vec<String> {
        self.list(key).iter().filter_map(Value::as_str).map(String::from).collect()
    }

    fn entries(&self, key: &str) -> impl Iterator<Item = (&String, &Value)> {
        self[key].as_object().into_iter().flatten()
    }
}
