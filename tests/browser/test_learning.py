import re

from playwright.sync_api import expect

from tests.tables import EXERCISE, clusters


def test_a_student_does_exercise_2_7(app):
    app.paste(EXERCISE, "Use as training data")
    app.paste("0\t0\t0", "Use as queries")
    app.unfold("Distance and votes")
    app.choose("scaling", "unscaled")
    app.set_k(1)
    assert app.answers() == ["Green"]
    app.set_k(3)
    assert app.answers() == ["Red"]

    app.click("How it works", "tab")
    app.click("Square and sum", "radio")
    assert [row[-1] for row in app.rows("step_table")] == ["9", "4", "10", "5", "2", "3"]
    app.click("Root", "radio")
    assert [row[-1] for row in app.rows("step_table")] == [
        "3",
        "2",
        "3.16228",
        "2.23607",
        "1.41421",
        "1.73205",
    ]
    app.click("Take k", "radio")
    assert [row[:3:2] for row in app.rows("step_table")] == [
        ["5", "Green"],
        ["6", "Red"],
        ["2", "Red"],
    ]
    app.click("Vote", "radio")
    assert [row[:2] for row in app.rows("step_table")] == [["Red", "2"], ["Green", "1"]]


def test_drawing_a_table_from_nothing(app):
    app.choose("sample", "Start an empty table")
    for x, y in [(2, 2), (3, 8)]:
        app.click_chart(x, y)
    app.choose("pen", "B")
    for x, y in [(8, 2), (7, 7), (8, 9)]:
        app.click_chart(x, y)
    app.press("draw")
    app.click_chart(6, 8)
    assert app.answers() == ["B"]
    assert len(app.rows("neighbors")) == 5

    app.press("draw")
    app.click_chart(7, 7)
    assert [row[-2:] for row in app.rows("neighbors")][:2] == [["8", "9"], ["3", "8"]]
    app.press("undo")
    assert app.rows("neighbors")[0][-2:] == ["7", "7"]


def test_from_an_upload_to_the_best_k_a_tuned_model_and_a_corrected_label(app):
    training = clusters(150, 12, gap=5)
    training.loc[9, "kind"] = "oak"
    app.upload("training_upload", training)
    app.set_k(1)
    app.click("Evaluate", "tab")
    best = app["use_best_k"].inner_text().rpartition(":")[2].strip()
    app.press("use_best_k")
    expect(app["scores"]).to_contain_text(f"{best} ·")

    app.press("tune")
    expect(app["tuning"]).to_contain_text(re.compile("held-out accuracy", re.IGNORECASE))
    assert app.rows("audit") == [["10", "oak", "ash"]]
    assert app.rows("mistakes")[0] == ["10", "oak", "ash"]
    app.click("Take the neighbours' label")
    expect(app["audit"]).to_contain_text("Nothing stands out")
    expect(app["scores"]).to_contain_text("100.0%")
    app.press("undo")
    app.press("open_mistake")
    expect(app["neighbors"]).to_be_visible()
    assert app.rows("neighbors")[0][1] == "10"
