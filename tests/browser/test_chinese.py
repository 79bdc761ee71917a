import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

# Names, symbols of formulas, and the words that Streamlit draws itself.
ALLOWED = re.compile(
    r"\b(English|CSV|Excel|AUC|ROC|RMSE|MAE|PCA|PNG|scikit-learn|knn_core|Python|fit|utf|csv|"
    r"Upload|\d+MB per file|Skip to main content|add icon)\b"
)
# Text on the screen, in charts and in tooltips; but not code, or the names of Streamlit's icons.
WORDS_SHOWN = """() => {
  const unread = "script, style, pre, [data-testid=stIconMaterial], [translate=no], header";
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) {
    const { parentElement: parent, data } = walker.currentNode;
    if (!parent.closest(unread) && parent.checkVisibility()) texts.push(data);
  }
  const hinted = document.querySelectorAll(".knn-listing [title], .js-plotly-plot [data-title]");
  return [...texts, ...[...hinted].map((each) => each.title || each.dataset.title)];
}"""


def english_in(page):
    texts = page.evaluate(WORDS_SHOWN)
    return sorted({text for text in texts if re.search("[A-Za-z]{3}", ALLOWED.sub("", text))})


def melons():
    random = np.random.default_rng(0)
    is_ripe = np.arange(90) % 3 == 0
    return pd.DataFrame(
        {
            "编号": np.arange(1, 91),
            "色泽": random.choice(["青绿", "乌黑", "浅白"], 90),
            "密度": (0.5 + 0.15 * is_ripe + random.normal(0, 0.07, 90)).round(3),
            "含糖率": (0.2 + 0.15 * is_ripe + random.normal(0, 0.07, 90)).round(3),
            "类别": np.where(is_ripe, "好瓜", "坏瓜"),
        }
    )


def test_the_main_job_in_a_chinese_browser(visit, url, tmp_path):
    app = visit(url, locale="zh-CN")
    assert app.answers() == ["赤霞珠", "黑皮诺"]
    assert english_in(app.page) == []

    app.upload("training_upload", f"西瓜\n{melons().to_csv(index=False)}".encode("gbk"), "瓜.csv")
    app.upload("query_upload", "色泽,密度,含糖率\n青绿,0.7,0.4\n金黄,0.4,\n".encode(), "新瓜.csv")
    app.set_k(3)
    assert app.answers() == ["好瓜", "坏瓜"]
    answers = app.downloaded_predictions()
    assert answers[["prediction", "verdict"]].iloc[0].tolist() == ["好瓜", "clear"]
    for fold in ("特征", "距离与投票", "保存与分享", "为什么这样预测"):
        app.unfold(fold)
    assert english_in(app.page) == []
    for tab in ("列", "原理", "评估"):
        app.click(tab, "tab")
        assert english_in(app.page) == []

    (tmp_path / "report.html").write_bytes(app.download("download_report"))
    report = app.page.context.browser.new_page()
    report.goto((tmp_path / "report.html").as_uri())
    report.wait_for_selector(".main-svg")
    assert english_in(report) == []
    report.close()

    app.press("open_mistake")
    expect(app["predictions"]).to_be_visible()


def test_two_visitors_differ_and_a_switch_loses_no_work(visit, url):
    english, chinese = visit(url), visit(f"{url}?lang=zh")
    chinese.set_k(5)
    english.set_k(1)
    assert english.answers()[0] == "Cabernet Sauvignon"
    assert chinese.answers()[0] == "赤霞珠"
    assert chinese.reload().answers()[0] == "赤霞珠"

    chinese.click("评估", "tab")
    chinese.click("English", "radio")
    expect(chinese["scores"]).to_contain_text("k = 5")
    chinese.click("Classify", "tab")
    assert chinese.answers()[0] == "Cabernet Sauvignon"

    english.upload("training_upload", melons())
    english.edit("training_table", 0, 2, "0.123")
    before = english.downloaded_predictions()
    english.click("中文", "radio")
    expect(english["undo"]).to_contain_text("撤销")
    pd.testing.assert_frame_equal(english.downloaded_predictions(), before)
