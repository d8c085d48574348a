// At load time, the library checks that it has the right libtorch, and shares its state with later libraries.
#include <dlfcn.h>
#include <link.h>
#include <torch/version.h>
#include <unistd.h>

#include <cstdio>
#include <span>

#include "core/handles/process.h"

// The builder makes every reference to libtorch weak. The loader would otherwise stop at the first symbol that another
// release lacks, before any code of ours could say why. So until they are checked, nothing here may use libtorch.
extern "C" uint64_t aoti_torch_abi_version();
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[];

namespace ab {
namespace {

uintptr_t dynamic_entry(ElfW(Sxword) tag) {
  // Not _DYNAMIC, which is stale once patchelf has moved that section.
  Dl_info library{};
  link_map* map = nullptr;
  dladdr1(__ehdr_start, &library, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP);
  const ElfW(Dyn)* entry = map->l_ld;
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
  return entry->d_un.d_val;
}

// Finds a C++ symbol that the loader could not resolve, as happens when two builds of one release differ.
const char* missing_symbol() {
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(dynamic_entry(DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(dynamic_entry(DT_STRTAB));
  const std::span relocations(reinterpret_cast<const ElfW(Rela)*>(dynamic_entry(DT_RELA)),
                              dynamic_entry(DT_RELASZ) / sizeof(ElfW(Rela)));
  for (const ElfW(Rela) & relocation : relocations) {
    const ElfW(Sym) & symbol = symbols[ELF64_R_SYM(relocation.r_info)];
    const std::string_view name = names + symbol.st_name;
    // A thread-local's slot holds no address, and its initialiser (_ZTH) need not exist.
    if (!name.starts_with("_Z") || name.starts_with("_ZTH") || ELF64_ST_TYPE(symbol.st_info) == STT_TLS) continue;
    if (*reinterpret_cast<const intptr_t*>(__ehdr_start + relocation.r_offset) == relocation.r_addend)
      return name.data();
  }
  return nullptr;
}

std::string loaded_release() {
  // The pointer is volatile because the compiler would otherwise assume that a function's address is not null.
  uint64_t (*const volatile ask)() = aoti_torch_abi_version;
  const uint64_t version = ask ? ask() : 0;
  if (version == 0) return "older than 2.9";
  const auto byte = [&](int index) { return std::to_string((version >> (56 - 8 * index)) & 0xff); };
  return byte(0) + "." + byte(1) + "." + byte(2);
}

const char* loaded_path() {
  const link_map* map = nullptr;
  void* libtorch = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  return libtorch && dlinfo(libtorch, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "libtorch_cpu.so";
}

// The priority puts it before the constructors of every other file.
[[gnu::constructor(101)]] void require_own_libtorch() {
  std::string loaded = loaded_release();
  if (loaded == TORCH_VERSION) {
    const char* missing = missing_symbol();
    if (!missing) return;
    loaded += std::string(" from another build, without ") + missing;
  }
  Dl_info library{};
  dladdr(__ehdr_start, &library);
  std::fprintf(
      stderr,
      "atenbind: %s was built for libtorch %s, but %s is libtorch %s. Run with the libtorch that it was built "
      "for, or build it for this one: `atenbind build`, with --libtorch DIR if that is not the installed torch\n",
      library.dli_fname, TORCH_VERSION, loaded_path(), loaded.c_str());
  _exit(EXIT_FAILURE);
}

}  // namespace
}  // namespace ab

// Exported for other libraries alone, and no part of the API. It reaches every library after this one too.
extern "C" void ab_private_attach(ab::Process* shared) {
  ab::process = shared;
  if (void* next = dlsym(RTLD_NEXT, __func__)) reinterpret_cast<void (*)(ab::Process*)>(next)(shared);
}

// A program linked to two libraries has one count of handles and one simulator, those of the first.
[[gnu::constructor]] static void attach_later_libraries() { ab_private_attach(ab::process); }
