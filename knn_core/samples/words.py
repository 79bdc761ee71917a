"""The column names and classes of the samples that the first screen and the lessons use."""

from knn_core.messages import Message

WINES = (
    Message("alcohol"),
    Message("malic acid"),
    Message("ash"),
    Message("alcalinity of ash"),
    Message("magnesium"),
    Message("total phenols"),
    Message("flavanoids"),
    Message("nonflavanoid phenols"),
    Message("proanthocyanins"),
    Message("color intensity"),
    Message("hue"),
    Message("proline"),
    Message("cultivar"),
    Message("cultivar 1"),
    Message("cultivar 2"),
    Message("cultivar 3"),
    Message("grape"),
    Message("Pinot Noir"),
    Message("Cabernet Sauvignon"),
)
MOONS = (
    Message("moon"),
    Message("upper"),
    Message("lower"),
)
