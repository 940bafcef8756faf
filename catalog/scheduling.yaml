# Checks of the scheduler, which muster makes itself.
kind: Category
name: scheduling/gang
summary: The scheduler runs a gang that fits, and refuses all of one that does not
launch: check
device: cpu
scales: [full-scale]
image: docker.io/library/busybox:1.37
options: {window: 30s, timeoutPerJob: 10m}
command: [gang]
