"""What any job needs from the machine: memory, cores, a clock, threads, worker processes and safe writes."""
