"""How far apart a headline's and a body's NMF topics are."""

from features.athena.cosine import TopicDistance
from features.athena.nmf import Nmf


class NmfCosine(TopicDistance):
    columns = ("nmf_cosine",)
    topic_model = Nmf
