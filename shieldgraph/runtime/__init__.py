"""What any part may need of the machine: compiling, threads, the cluster, memory, progress and extras."""
