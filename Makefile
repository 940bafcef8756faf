.PHONY: build run test sanitize sanitize-readers threads separate fuzz lint format package bench clean

build:
	scripts/install-packages build
	cmake --preset default
	cmake --build --preset default --target muster muster-probe

run: build
	build/muster certify examples/local.yaml

test: run
	scripts/install-packages test package
	cmake --preset default
	cmake --build --preset default
	scripts/test

sanitize sanitize-readers:
	scripts/install-packages build test
	cmake --preset sanitize
	cmake --build --preset $@
	ctest --preset $@ --parallel 2

threads:
	scripts/install-packages build test
	cmake --preset threads
	scripts/test-threads

separate:
	scripts/install-packages build
	scripts/compile-separately

fuzz:
	scripts/install-packages build fuzz
	cmake --preset fuzz
	cmake --build --preset fuzz
	fuzz/run

lint:
	scripts/install-packages build test lint
	cmake --preset default
	cmake --build --preset default --target protos
	scripts/lint

format:
	scripts/install-packages lint
	scripts/lint --format

package: build
	scripts/install-packages package
	scripts/package

bench: build
	scripts/install-packages test bench
	cmake --preset default
	cmake --build --preset default
	bench/run

clean:
	rm -rf build build-*
