"""The page and the command line. All kNN arithmetic is in `knn_core`."""
