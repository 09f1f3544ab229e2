"""Where batches run: in processes on this machine, or on Dask."""
