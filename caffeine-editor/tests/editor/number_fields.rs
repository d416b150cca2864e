//! How number fields show their values, and evaluate what is typed in them.

use caffeine_render::SpriteRenderer;

use crate::harness::StudioFixture;

fn start_with_position(position: &str) -> StudioFixture {
    let components = format!(r#""Transform": {{"position": {position}}}, "SpriteRenderer": {{}}"#);
    let mut ui = StudioFixture::new(&format!(
        r#"{{"id": #1, "name": "Hero", "components": {{{components}}}}}"#
    ));
    ui.click("entity:Hero");
    ui
}

/// Returns the text that is shown in the field `label`.
fn get_shown_number(ui: &StudioFixture, label: &str) -> String {
    let labels = ui.labels();
    let index = labels.iter().position(|other| other == label).unwrap();
    labels[index - 1].strip_prefix("number:").unwrap().into()
}

#[test]
fn shortened_numbers_keep_their_sign_and_magnitude() {
    let mut ui = start_with_position("[-1.804779e-15, -1.2345678e20, -0.00012345678]");
    assert_eq!(get_shown_number(&ui, "Transform.position.x"), "0");
    for (axis, expected) in [("y", -1.2345678e20), ("z", -0.00012345678)] {
        let shown = get_shown_number(&ui, &format!("Transform.position.{axis}"));
        let ratio = shown.parse::<f64>().unwrap() / expected;
        assert!(shown.len() <= 10 && (ratio - 1.0).abs() < 0.05, "{shown}");
    }
    ui.click_sequence(&["Transform.position.x", "Transform.position.y", "Transform.position.z"]);
    assert!(!ui.context().is_dirty());
}

#[test]
fn typed_arithmetic_is_evaluated_and_invalid_text_changes_nothing() {
    let mut ui = start_with_position("[0, 0, 0]");
    let valid_cases = [
        ("3/2", 1.5),
        ("1+2*3", 7.0),
        ("-(1 + 2) * 3", -9.0),
        ("2e-1-1", -0.8),
        ("1/3", 1.0 / 3.0),
    ];
    for (text, expected) in valid_cases {
        ui.fill("Transform.position.x", text);
        assert_eq!(ui.transform("Hero").position.x, expected, "{text}");
    }
    for text in ["3/0", "3/", "1,5", "(2", "nan", &"(".repeat(200)] {
        ui.fill("Transform.position.x", text);
        assert_eq!(ui.transform("Hero").position.x, 1.0 / 3.0, "{text}");
    }
    ui.click("Transform.position.x");
    ui.type_text("4");
    ui.submit_text("/0");
    assert_eq!(ui.transform("Hero").position.x, 1.0 / 3.0);
    assert_eq!(ui.context().history().undo_count(), valid_cases.len());

    ui.fill("SpriteRenderer.layer", "10/4*3");
    assert_eq!(ui.entity("Hero").get::<SpriteRenderer>().unwrap().layer, 8);
}
