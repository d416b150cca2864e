//! Lua scripts in the editor: their files, their properties, and the Console's input line.

use caffeine_ecs::Value;
use caffeine_editor::imgui::Key;
use caffeine_scene::Scripts;

use crate::{
    harness::StudioFixture,
    play::{COUNTER, HERO},
};

#[test]
fn script_error_is_logged_once_and_changed_script_hot_reloads() {
    let mut ui = StudioFixture::with_script("return {\non_tick = function() error('oops') end }");
    ui.press(&[Key::F5]);
    ui.wait_for_log("oops");
    ui.add_file("Content/hero.lua", COUNTER);
    ui.wait_for_hero(|position| position.x >= 2.0);
    let errors = ui.get_logged_errors();
    assert!(
        matches!(&errors[..], [error] if error.contains("hero.lua:2") && error.contains("Hero")),
        "{errors:?}"
    );
}

#[test]
fn properties_are_edited_saved_and_passed_to_the_script() {
    let mut ui = StudioFixture::with_script(
        r#"local script = { properties = { speed = 120, friend = property.entity(), face = property.asset("Texture") } }
        function script.on_spawn() print(script.properties.speed, script.properties.friend.name, script.properties.face) end
        return script"#,
    );
    ui.fill("Scripts.scripts.0.speed", "5");
    ui.drag("entity:Rock", "Scripts.scripts.0.friend");
    ui.drag("asset:hero.png", "Scripts.scripts.0.face");
    ui.press_ctrl(Key::S);
    let mut ui = ui.crash_and_reopen(|_| {});
    ui.click("entity:Hero");
    assert!(ui.shows_text("slot:Rock") && ui.shows_text("slot:hero.png"));
    ui.press(&[Key::F5]);
    ui.wait_for_log("5\tRock\tContent/hero.png");
    ui.click_sequence(&["Stop (F8)", "Reset Speed"]);
    let saved = ui.entity("Hero").get::<Scripts>().unwrap().scripts[0].properties.clone();
    assert_eq!((saved.get("speed"), saved.len()), (None::<&Value>, 2));

    ui.add_file("Content/hero.lua", "return {}");
    ui.click("Remove friend");
    assert_eq!(ui.entity("Hero").get::<Scripts>().unwrap().scripts[0].properties.len(), 1);
    ui.add_file("Content/hero.lua", "return {{");
    assert!(ui.shows_text("hero.lua:1"));
}

#[test]
fn properties_reload_when_a_required_module_is_added_or_changed() {
    let mut ui = StudioFixture::with_script("return { properties = require('stats') }");
    assert!(ui.shows_text("stats.lua"));
    ui.add_file("Content/stats.lua", "return { speed = 1 }");
    assert!(ui.shows_text("Scripts.scripts.0.speed"));
    ui.add_file("Content/stats.lua", "return { armour = 2 }");
    assert!(ui.shows_text("Scripts.scripts.0.armour") && !ui.shows_text("Scripts.scripts.0.speed"));
}

#[test]
fn new_script_is_attached_and_never_overwrites_a_file() {
    let mut ui = StudioFixture::new(HERO);
    ui.click_sequence(&["entity:Hero", "Add Component", "New Script…"]);
    ui.submit_text("mover");
    assert!(ui.shows_text("slot:mover.lua") && ui.shows_text("Scripts.scripts.0.speed"));
    ui.add_file("Content/Scripts/mover.lua", COUNTER);
    ui.click_sequence(&["File", "New Script…"]);
    ui.submit_text("mover.lua");
    assert!(ui.shows_text("already"));
    assert_eq!(ui.read_file("Content/Scripts/mover.lua"), COUNTER);
}

#[test]
fn console_line_is_one_undo_step_and_up_arrow_recalls_it() {
    let mut ui = StudioFixture::new(HERO);
    ui.click("entity:Hero");
    ui.run_lua(
        "actor:translate(2, 0, 0) local rock = level:find('Rock') if rock then rock:destroy() end",
    );
    ui.press(&[Key::UpArrow]);
    ui.press(&[Key::Enter]);
    assert_eq!((ui.format_hierarchy().as_str(), ui.transform("Hero").position.x), ("Hero", 4.0));
    ui.submit_text("nonsense(");
    assert_eq!((ui.get_logged_errors().len(), ui.context().history().entry_count()), (1, 2));
}

#[test]
fn opening_a_project_refreshes_its_lua_annotations() {
    let file = ".caffeine/lua/caffeine.lua";
    let ui = StudioFixture::new("")
        .crash_and_reopen(|root| std::fs::write(root.join(file), "old").unwrap());
    assert!(ui.read_file(file).contains("SpriteRenderer"));
}

#[test]
fn attached_script_cannot_be_deleted_and_hot_reloads_after_rename() {
    let mut ui = StudioFixture::with_script(COUNTER);
    ui.click("asset:hero.lua");
    ui.press(&[Key::Delete]);
    assert!(
        ui.shows_text("cannot be deleted") && ui.shows_text("Hero (Scripts) in the open scene")
    );
    ui.click_sequence(&["Close", "Play (F5)"]);
    ui.wait_for_hero(|position| position.x >= 1.0);

    ui.click("asset:hero.lua");
    ui.press(&[Key::F2]);
    ui.fill("New name", "ada.LUA");
    assert!(
        ui.resolve_path("Content/ada.lua").exists()
            && !ui.resolve_path("Content/hero.lua").exists()
    );
    ui.add_file("Content/ada.lua", COUNTER.replace("1, 0, 0", "0, 1, 0"));
    ui.wait_for_hero(|position| position.y >= 1.0);
    assert_eq!(ui.get_logged_errors(), [""; 0]);
}
