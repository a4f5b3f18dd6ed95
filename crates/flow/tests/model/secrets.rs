use leat_flow::{Secrets, SensitiveNames};
use proptest::prelude::*;

#[test]
fn the_usual_names_are_sensitive_and_a_flow_can_add_and_except_some() {
    let usual = SensitiveNames::default();
    for name in ["access_token", "refreshToken", "http.headers.Authorization", "X-API-Key", "db.password", "Set-Cookie"]
    {
        assert!(usual.contains(name), "{name}");
    }
    for name in ["filename", "token_type", "nextPageToken", "kafka.key", "author", "s3.key"] {
        assert!(!usual.contains(name), "{name}");
    }
    let own = SensitiveNames::new(&["customer.*", "!customer.id", "!token", "*ID"].map(String::from));
    assert_eq!(["Customer.Name", "token", "uuid", "secret"].map(|name| own.contains(name)), [true, false, false, true]);
}

#[test]
fn a_secret_is_found_by_what_stands_before_it() {
    let cases = [
        (r#"{"access_token": "a\"b", "token_type": "Bearer"}"#, r#"{"access_token": "••••", "token_type": "Bearer"}"#),
        (r#"{"body": "{\"password\":\"abc\",\"a\":1}"}"#, r#"{"body": "{\"password\":\"••••\",\"a\":1}"}"#),
        (r#"{"access_token":"cut of"#, r#"{"access_token":"••••"#),
        ("grant_type=x&client_secret=abc&scope=y", "grant_type=x&client_secret=••••&scope=y"),
        ("Host: a\r\nAuthorization: Basic dTpw\r\n", "Host: a\r\nAuthorization: ••••\r\n"),
        ("<a:Password>abc</a:Password> <b/>", "<a:Password>••••</a:Password> <b/>"),
        ("postgres://user:p@ss@host/db", "postgres://user:••••@host/db"),
        ("sent Bearer 8f3kQ0aa.", "sent Bearer ••••"),
        ("is eyJhbGc.eyJzdWI.c2ln ok", "is •••• ok"),
    ];
    for (text, shown) in cases {
        assert_eq!(Secrets::default().mask().text(text), shown);
    }
    for text in ["unexpected token: `,`", "Bearer authentication failed.", r#"{"token": null}"#, "http://host:80/a@b"] {
        assert_eq!(Secrets::default().mask().text(text), text);
    }
}

#[test]
fn a_copy_is_masked_in_each_spelling_and_content_keeps_its_size() {
    let mut mask = Secrets::default().mask();
    mask.learn("authorization", r#"Basic a/b"c=d1"#);
    assert_eq!(mask.text(r#"a/b"c=d1 a/b\"c=d1 ?k=a%2Fb%22c%3Dd1"#), "•••• •••• ?k=••••");
    mask.learn("token", "0123456789abcdefghijklmnopqrstuvwxyz");
    assert_eq!(mask.text("`0123456789abcdefghij…` is too long"), "`••••…` is too long");
    let mut content = *br#"{"password": 1234, "x": "a/b\"c=d1"}"#;
    mask.content(&mut content);
    assert_eq!(str::from_utf8(&content).unwrap(), r#"{"password": "**", "x": "*********"}"#);
}

proptest! {
    #![proptest_config(crate::support::seeded(500))]

    #[test]
    fn no_text_around_a_known_secret_uncovers_it(
        around in prop::array::uniform2(r#"(token|eyJ|Bearer |://|[:="'\\<>@ \né.]){0,12}"#),
    ) {
        let mut mask = Secrets::default().mask();
        mask.learn("token", "hunter2");
        let shown = mask.text(&around.join("hunter2"));
        prop_assert!(!shown.contains("hunter2"));
    }
}
