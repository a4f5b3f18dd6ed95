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
