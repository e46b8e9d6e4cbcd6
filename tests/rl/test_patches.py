import numpy as np
import pytest
import torch
from gymnasium import spaces

from anna.rl.networks import encoder, patches
from anna.rl.networks.encoder import Encoder
from anna.rl.networks.patches import Patches
from anna.rl.off_policy import seeded
from tests.rl.toys import sprite_frames

USUAL = [(4, 8, 4), (5, 4, 2), (3, 3, 1)]


@pytest.fixture
def depth_of(monkeypatch):
    """Check that patches give the plain convolutions' features and gradients, and return their depth."""

    def outcome(network, obs, least_work):
        monkeypatch.setattr(encoder, "_WORK_FOR_PATCHES", least_work)
        features = network(obs)
        slope = torch.linspace(-1, 1, features.numel()).view_as(features)
        return features, torch.autograd.grad(features, list(network.parameters()), slope)

    def check(pixels, convolutions):
        space = spaces.Dict(eye=spaces.Box(0, 255, pixels.shape[1:], np.uint8), speed=spaces.Box(0, 1, (2,)))
        obs = {"eye": pixels, "speed": np.ones((len(pixels), 2), np.float32)}
        with seeded(0):
            network = Encoder(space, convolutions)
        network.standardize_images(obs)
        plain, patched = outcome(network, obs, np.inf), outcome(network, obs, 0)
        torch.testing.assert_close(patched[0], plain[0], atol=1e-4, rtol=0)
        for own, other in zip(patched[1], plain[1], strict=True):
            assert (own - other).norm() < 1e-3 * other.norm()
        prepared = network.prepare(obs)
        assert torch.equal(network(prepared), patched[0])
        return prepared["eye"].depth if isinstance(prepared["eye"], Patches) else 0

    return check


@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize(
    ("shape", "convolutions"),
    [
        ((4, 84, 84), USUAL),
        ((3, 87, 101), USUAL),  # the last rows and columns are in no patch
        ((2, 42, 50), [(4, 6, 2), (3, 3, 2)]),
        ((1, 30, 40), [(4, 3, 1), (3, 2, 3)]),  # a stride that leaves gaps
        ((2, 20, 24), [(4, 1, 1)]),
    ],
)
def test_patches_give_what_plain_convolutions_do(depth_of, shape, convolutions, channels_last):
    pixels = sprite_frames((12, *shape))
    pixels = np.ascontiguousarray(pixels.transpose(0, 2, 3, 1)) if channels_last else pixels
    assert depth_of(pixels, convolutions) == len(convolutions)


def test_plain_convolutions_take_over_where_patches_stop_repeating(depth_of):
    pixels, rng = sprite_frames((12, 2, 60, 60)), np.random.default_rng(0)
    pixels[:, 0, 30, 30] = np.arange(12)  # which every patch of the last layer sees
    assert depth_of(pixels, USUAL) == 2
    assert depth_of(pixels[:1], USUAL) == 0
    assert depth_of(rng.integers(256, size=pixels.shape, dtype=np.uint8), USUAL) == 0


def test_each_distinct_patch_is_computed_once():
    pixels = np.zeros((8, 1, 16, 16), np.uint8)
    pixels[range(8), 0, 0, [0, 4, 8, 12, 0, 4, 8, 13]] = 9
    assert len(Patches(pixels, [(4, 4)])._pixels) == 3


def test_patches_with_the_same_hash_stay_apart(depth_of, monkeypatch):
    monkeypatch.setattr(patches, "_hash_factors", lambda count: np.zeros(count, np.int64))
    assert depth_of(sprite_frames((12, 4, 84, 84)), USUAL) > 0


def test_an_accelerator_convolves_plainly():
    network = Encoder(spaces.Box(0, 255, (4, 84, 84), np.uint8))
    pixels = sprite_frames((16, 4, 84, 84))
    assert isinstance(network.prepare(pixels), Patches)
    assert network.to("meta").prepare(pixels).images.is_meta
