// The static C++ libraries of a host with glibc 2.35 or 2.36 call two functions that are new there. The
// linker sends those calls here, so that the program also starts with glibc 2.34.

#include <dlfcn.h>
#include <link.h>
#include <sys/random.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <span>

// NOLINTBEGIN(readability-identifier-naming, performance-no-int-to-ptr)

/// For std::random_device.
extern "C" uint32_t __wrap_arc4random() {
  uint32_t value = 0;
  while (getrandom(&value, sizeof value, 0) != sizeof value) {
    if (errno != EINTR) std::abort();
  }
  return value;
}

#if __GLIBC_PREREQ(2, 35)
/// For throwing exceptions, which needs only the unwind table of the object that holds `address`.
extern "C" int __wrap__dl_find_object(void* address, dl_find_object* result) {
  struct Search {
    uintptr_t address;
    dl_find_object* result;
  } search{reinterpret_cast<uintptr_t>(address), result};

  const auto visit = [](dl_phdr_info* object, size_t /*size*/, void* data) {
    const Search& wanted = *static_cast<Search*>(data);
    bool holds = false;
    *wanted.result = {};
    for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const uintptr_t start = object->dlpi_addr + segment.p_vaddr;
      if (segment.p_type == PT_LOAD && wanted.address - start < segment.p_memsz) holds = true;
      if (segment.p_type == PT_GNU_EH_FRAME) wanted.result->dlfo_eh_frame = reinterpret_cast<void*>(start);
    }
    return holds ? 1 : 0;
  };
  return dl_iterate_phdr(visit, &search) == 1 ? 0 : -1;
}
#endif

// NOLINTEND(readability-identifier-naming, performance-no-int-to-ptr)
