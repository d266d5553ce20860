"""Files and other platforms' formats, read into raw configs."""
