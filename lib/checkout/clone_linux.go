package checkout

import "os"

// clone has nothing to do here. Between files, io.Copy calls copy_file_range, which makes a
// reflink where the file system has them.
func clone(*os.File, *os.Root, string) bool { return false }
