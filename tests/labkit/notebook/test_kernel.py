from jupyter_client.manager import start_new_kernel


def test_a_kernel_with_a_running_lab_exits_when_asked(tmp_path):
    """Unless ipykernel calls our `do_shutdown`, it waits over 14 s for multiprocessing's processes."""
    manager, client = start_new_kernel(cwd=tmp_path)
    try:
        reply = client.execute_interactive('import labkit\nlab = labkit.start("0.2")')
        assert reply["content"]["status"] == "ok"
        manager.request_shutdown()
        assert manager.provisioner.process.wait(14) == 0
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
