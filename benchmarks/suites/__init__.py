"""Each module is one suite, with `run(options)`. Its first line describes it in `--help`."""
