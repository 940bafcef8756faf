.PHONY: build run test sanitize lint format bench clean

build:
	scripts/install-packages build
	cmake --preset default
	cmake --build --preset default --target muster muster-probe

run: build
	build/muster certify examples/local.yaml

test: run
	scripts/install-packages test
	cmake --build --preset default
	ctest --preset default

sanitize:
	scripts/install-packages build test
	cmake --preset sanitize
	cmake --build --preset sanitize
	ctest --preset sanitize --parallel 2

lint:
	scripts/install-packages build lint
	cmake --preset default
	scripts/lint

format:
	scripts/install-packages lint
	scripts/lint --format

bench: build
	scripts/install-packages bench
	bench/run

clean:
	rm -rf build build-sanitize
