import pytest

from morpholens.core.worker_pool import allowed_cores


@pytest.fixture
def two_cores():
    """Whatever OMP_NUM_THREADS says."""
    import torch

    if allowed_cores() < 2:
        pytest.skip("workers need Linux and two cores")
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(threads)
