from knn_core.errors import KNNError
from knn_core.estimators import KNNClassifier, KNNRegressor, knn_classify
