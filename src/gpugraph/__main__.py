from gpugraph.cli import _run_process

if __name__ == "__main__":
    _run_process()
