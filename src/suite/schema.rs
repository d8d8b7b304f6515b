//! JSON Schemas of the files. They are also the one list of the fields that each table has.

use std::sync::LazyLock;

use anyhow::Result;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::cases::spec::Spec;
use super::results::Results;
use super::settings::Settings;
use super::{Suite, create_new, disk};

pub struct Schema(LazyLock<Value>);

pub static CASE: Schema = Schema(LazyLock::new(|| leniently(of::<Spec>("bugreplay case"))));
pub static SETTINGS: Schema = Schema(LazyLock::new(|| leniently(of::<Settings>("bugreplay settings"))));
pub static RESULTS: Schema = Schema(LazyLock::new(|| of::<Results>("bugreplay results")));
pub(super) static LOCAL_SETTINGS: Schema =
    Schema(LazyLock::new(|| leniently(of::<super::settings::repos::LocalSettings>("bugreplay local settings"))));
pub(super) static IMPORTED: Schema =
    Schema(LazyLock::new(|| of::<super::results::imported::Imported>("bugreplay answer")));

/// Taplo is what checks TOML in VS Code, Neovim, Helix and Zed.
const TAPLO: &str = r#"[[rule]]
include = ["cases/**/*.toml"]
schema.path = "schemas/bugreplay-case.schema.json"

[[rule]]
include = ["bugreplay.toml"]
schema.path = "schemas/bugreplay-settings.schema.json"
"#;
const VS_CODE: &str = r#"{
  "json.schemas": [
    { "fileMatch": ["/results/*.json"], "url": "./schemas/bugreplay-results.schema.json" }
  ]
}
"#;

fn of<T: JsonSchema>(title: &str) -> Value {
    let generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    let mut schema = generator.into_root_schema_for::<T>().to_value();
    schema["title"] = title.into();
    schema
}

/// As the readers in `lenient` have it: one entry, or null, may stand for a list.
fn leniently(mut schema: Value) -> Value {
    let Some(fields) = schema.as_object_mut() else { return schema };
    fields.values_mut().for_each(|value| *value = leniently(value.take()));
    if fields.get("type").is_some_and(|kind| kind == "array") {
        let items = fields.shift_remove("items").unwrap_or_default();
        fields.shift_remove("type");
        fields.insert("anyOf".into(), json!([{ "type": ["array", "null"], "items": items }, items]));
    }
    schema
}

/// The schema of the table that a schema stands for, or is a list or a map of.
fn table_in(schema: &Value) -> Option<&serde_json::Map<String, Value>> {
    let inner = [&schema["anyOf"][0], &schema["items"], &schema["additionalProperties"]];
    schema["properties"].as_object().or_else(|| inner.into_iter().filter(|inner| inner.is_object()).find_map(table_in))
}

impl Schema {
    pub fn text(&self) -> String {
        format!("{:#}\n", *self.0)
    }

    /// The fields of a table, by its name; "" is the top.
    pub(super) fn fields(&'static self, table: &str) -> impl Iterator<Item = &'static str> + use<> {
        let schema = if table.is_empty() { &self.0 } else { &self.0["properties"][table] };
        table_in(schema).into_iter().flat_map(|fields| fields.keys()).map(String::as_str)
    }
}

/// Writes the schemas into a suite, and the editors' settings that name them. Returns those that were there already.
pub fn install(suite: &Suite) -> Result<Vec<&'static str>> {
    for (name, schema) in [("case", &CASE), ("settings", &SETTINGS), ("results", &RESULTS)] {
        disk::replace(&suite.path(format!("schemas/bugreplay-{name}.schema.json")), &schema.text())?;
    }
    let mut others = Vec::new();
    for (name, text) in [(".taplo.toml", TAPLO), (".vscode/settings.json", VS_CODE)] {
        match disk::read_text(&suite.path(name)) {
            Ok(own) => others.extend((!own.contains("schemas/bugreplay-")).then_some(name)),
            Err(_) => create_new(&suite.path(name), text)?,
        }
    }
    Ok(others)
}
