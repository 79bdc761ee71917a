"""kNN as a textbook gives it, for reading. With no ties it answers just as `KNNClassifier` does.

The page shows this code to beginners, so its lines are short and it has no type annotations.
"""
# mypy: allow-untyped-defs, no-check-untyped-defs

from collections import Counter
from math import sqrt


def distance(a, b):
    total = 0
    for i in range(len(a)):
        gap = a[i] - b[i]  # subtract
        total += gap**2  # square and sum
    return sqrt(total)  # root


def classify(k, rows, labels, query):
    pairs = []
    for i in range(len(rows)):
        d = distance(query, rows[i])
        pairs.append((d, labels[i]))
    pairs.sort()  # nearest first
    votes = Counter()
    for _, label in pairs[:k]:  # take k
        votes[label] += 1  # vote
    return max(votes, key=votes.get)


class NearestNeighbors:
    def __init__(self, k):
        self.k = k

    def fit(self, rows, labels):
        self.rows = rows  # nothing is learnt
        self.labels = labels
        return self

    def predict(self, queries):
        rows, labels = self.rows, self.labels
        answers = []
        for q in queries:
            y = classify(self.k, rows, labels, q)
            answers.append(y)
        return answers
