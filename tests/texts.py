"""Tables of free text, made from templates. The labels are those of the templates."""

import numpy as np
import pandas as pd

SPAM = [
    "win a free prize|claim your cash reward|you have been selected|urgent offer for you",
    "call 0906{n}|text WIN to 8{n}|reply YES now|visit our site today",
]
HAM = [
    "are we still on for lunch|running late again|mum says hello|did you feed the cat",
    "see you at home|call me when you are free|I left the keys inside|bring {n} grams of flour",
]
FILLERS = "hi hey ok so well please thanks today tonight soon really just dear friend"

SUBJECTS = {
    "物流": "快递 包裹 发货 配送 运单 签收 驿站 派件 仓库 转运 快递员 运费 揽收 地址",
    "退款": "退款 退货 到账 原路 差价 赔偿 余额 扣款 发票 退钱 账单 手续费 银行卡 售后",
    "质量": "屏幕 破损 掉色 异味 开裂 做工 漏水 电池 发热 划痕 噪音 材质 按键 生锈",
    "账号": "密码 登录 验证码 绑定 注销 实名 手机号 会员 头像 冻结 邮箱 昵称 积分 注册",
}
PATTERNS = [
    "请问{}怎么处理",
    "我的{}一直有问题",
    "{}到现在还没有消息",
    "麻烦帮我查一下{}",
    "已经等了三天了{}还是不行",
    "昨天联系过客服说{}",
    "对{}非常不满意",
    "{}和页面上写的不一样",
]
CLOSINGS = ["谢谢", "请尽快回复", "急", "太让人失望了", "在线等", "辛苦了", ""]


def messages(rows=200, seed=0):
    random = np.random.default_rng(seed)
    is_spam = random.random(rows) < 0.25

    def message(halves):
        first, second = (random.choice(half.split("|")) for half in halves)
        opening, closing = (" ".join(random.choice(FILLERS.split(), 2)) for _ in range(2))
        return f"{opening} {first}, {second.format(n=random.integers(100, 999))} {closing}"

    texts = [message(SPAM if spam else HAM) for spam in is_spam]
    return pd.DataFrame({"message": texts, "kind": np.where(is_spam, "spam", "ham")})


def chinese_tickets(rows=200, seed=0):
    """Support tickets with no spaces. A third of the sentences stray to any subject."""
    random = np.random.default_rng(seed)
    labels = random.choice(list(SUBJECTS), rows, p=[0.4, 0.3, 0.2, 0.1])

    def sentence(subject):
        if random.random() < 1 / 3:
            subject = random.choice(list(SUBJECTS))
        return random.choice(PATTERNS).format("".join(random.choice(SUBJECTS[subject].split(), 2)))

    texts = [
        "，".join(sentence(label) for _ in range(random.integers(2, 5)))
        + f"。{random.choice(CLOSINGS)}"
        for label in labels
    ]
    return pd.DataFrame({"内容": texts, "类别": labels})
