"""One warm oracle for each framework. Each test finds its shop as it was first written."""

import functools

import pytest
from support.components import ASTRO, SVELTE, VUE, Shop


@pytest.fixture(scope="session")
def shops(daemon):
    extras = {SVELTE: ("@sveltejs/kit",), ASTRO: ("@astrojs/svelte", "svelte")}

    @functools.cache
    def shop(framework):
        root = daemon.folder / f"shop{framework.extension}"
        return Shop(daemon, root, framework, packages=extras.get(framework, ()))

    return shop


@pytest.fixture(params=[VUE, SVELTE, ASTRO], ids=lambda framework: framework.extension[1:])
def shop(request, shops):
    return shops(request.param).reset()


@pytest.fixture
def vue(shops):
    return shops(VUE).reset()


@pytest.fixture
def svelte(shops):
    return shops(SVELTE).reset()


@pytest.fixture
def astro(shops):
    return shops(ASTRO).reset()
