from jupyter_client.manager import start_new_kernel

WITH_A_RESOURCE_TRACKER = """
from multiprocessing import resource_tracker
from labkit.notebook.kernel import prepare_kernel

prepare_kernel()
resource_tracker.ensure_running()
"""


def test_a_kernel_with_multiprocessings_helpers_exits_when_asked():
    """Unless ipykernel calls our `do_shutdown`, it waits over 14 s for the tracker before it exits."""
    manager, client = start_new_kernel()
    try:
        assert client.execute_interactive(WITH_A_RESOURCE_TRACKER)["content"]["status"] == "ok"
        manager.request_shutdown()
        assert manager.provisioner.process.wait(14) == 0
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
