"""Helpers to describe Gymnasium spaces, and to map them to the inputs of a `FeedForward` network."""

from anna.core.exports.export import TRIAL_EPISODE, file_name_of
from anna.core.exports.feed_forward import Activation, Head
from anna.core.exports.forward_pass import LEAKY_SLOPE, one_hot_sizes, space_of
from anna.core.masks import FORBIDDEN, MASK
from anna.core.spaces import bounds_of, describe_space, space_from_json, space_to_json
from anna.core.step import count_rows

__all__ = [
    "FORBIDDEN",
    "LEAKY_SLOPE",
    "MASK",
    "TRIAL_EPISODE",
    "Activation",
    "Head",
    "bounds_of",
    "count_rows",
    "describe_space",
    "file_name_of",
    "one_hot_sizes",
    "space_from_json",
    "space_of",
    "space_to_json",
]
