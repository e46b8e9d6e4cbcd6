"""Helpers to describe Gymnasium spaces, and to map them to the inputs of a `FeedForward` network."""

from anna.core.exports.feed_forward import Activation, Head
from anna.core.exports.forward_pass import LEAKY_SLOPE, one_hot_sizes, space_of
from anna.core.spaces import bounds_of, describe_space, space_from_json, space_to_json

__all__ = [
    "LEAKY_SLOPE",
    "Activation",
    "Head",
    "bounds_of",
    "describe_space",
    "one_hot_sizes",
    "space_from_json",
    "space_of",
    "space_to_json",
]
