use crate::support::*;

const RULES: &str = r#"dynamic.tier = "plain"
properties.rules = """
rule Large
  when ${fileSize:gt(2)}
  set tier = large
rule Large and urgent
  when ${fileSize:gt(2)}
  when ${urgent}
  set tier = two
  |lines, not ${tier}
"""
"#;

#[test]
fn rules_win_over_properties_and_the_last_over_the_first_unless_each_gets_a_copy() {
    let outcomes = [
        ("use-original", vec!["plain", "large", "two\nlines, not old"]),
        ("use-clone", vec!["plain", "large", "large", "two\nlines, not old"]),
    ];
    for (policy, tiers) in outcomes {
        let mut updater = runner("UpdateAttribute", &format!("{RULES}properties.flowfile_policy = \"{policy}\""));
        updater
            .enqueue(&[], "a")
            .enqueue(&[], "abc")
            .enqueue(&[("urgent", "true"), ("tier", "old")], "abc")
            .run()
            .unwrap();
        let updated = updater.take("success");
        assert_eq!(values(&updated, "tier"), tiers);
        assert_eq!(values(&updated, "UpdateAttribute.matchedRule")[..2], ["", "Large"]);
    }
}

#[test]
fn a_slip_in_the_rules_is_named_by_its_line() {
    assert!(refusal("UpdateAttribute", &RULES.replace("set tier = large", "tier = large")).contains("Line 3"));
    assert!(refusal("UpdateAttribute", "properties.rules = 'rule Empty'").contains("`Empty` needs"));
}

#[test]
fn invalid_number_holds_for_properties_and_rules() {
    let in_property = "dynamic.next = '${x:plus(1)}'";
    let in_rule = "properties.rules = \"rule Next\\nwhen ${x:gt(1):not()}\\nset next = ${x:plus(1)}\"";
    for settings in [in_property, in_rule] {
        let mut lenient = runner("UpdateAttribute", &format!("{settings}\nproperties.invalid_number = 'null'"));
        lenient.enqueue(&[("x", "1,5")], "").run().unwrap();
        assert_eq!(lenient.take("success")[0].attribute("next"), Some(""));

        let mut strict = runner("UpdateAttribute", settings);
        strict.enqueue(&[("x", "1,5")], "kept").run().unwrap();
        let parked = strict.take_parked();
        assert_eq!(texts(&parked), ["kept"]);
        assert!(values(&parked, leat_sdk::FAILURE_REASON)[0].contains("'1,5' is not a number"));
    }
}
