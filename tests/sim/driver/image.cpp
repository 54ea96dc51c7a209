#include "image.h"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "failure.h"
#include "platform.h"

namespace cusim {
namespace {

// An image comes without its length, so a damaged offset can only be checked against the mappings.
template <class T>
T field(const char *image, uint64_t offset) {
  T value;
  refuse_unless(platform::is_mapped(image + offset, sizeof value), CUDA_ERROR_INVALID_IMAGE,
                "offset outside the image");
  std::memcpy(&value, image + offset, sizeof value);
  return value;
}

bool cubin_runs_on(int built_for, int card) {
  return built_for / 10 == card / 10 && built_for <= card;
}

// Times ten. CUDA 11.x brought PTX 7.x and 12.x brought 8.x, until 12.6 brought none.
int newest_ptx(int driver_version) {
  const int major = driver_version / 1000, minor = driver_version % 1000 / 10;
  return (major - 4) * 10 + minor - (major == 12 && minor >= 6);
}

Image read_cubin(const char *elf, int architecture) {
  constexpr int machine_at = 18, sections_at = 40, flags_at = 48, section_count_at = 60;
  constexpr int names_section_at = 62, abi_version_at = 8;
  constexpr uint16_t cuda_machine = 190;
  struct Section {
    uint32_t name, type;
    uint64_t flags, address, offset, bytes, unused[3];
  };
  refuse_unless(field<uint16_t>(elf, machine_at) == cuda_machine, CUDA_ERROR_INVALID_IMAGE,
                "ELF file for another machine");
  // ABI version 8 moved the architecture to the second byte of the flags.
  const int built_for = field<uint8_t>(elf, flags_at + (field<uint8_t>(elf, abi_version_at) >= 8));
  refuse_unless(cubin_runs_on(built_for, architecture), CUDA_ERROR_NO_BINARY_FOR_GPU,
                "cubin for another architecture");

  const auto table = field<uint64_t>(elf, sections_at);
  const auto section = [&](unsigned i) { return field<Section>(elf, table + i * sizeof(Section)); };
  const Section names = section(field<uint16_t>(elf, names_section_at));
  refuse_unless(platform::is_mapped(elf + names.offset, names.bytes), CUDA_ERROR_INVALID_IMAGE,
                "section names outside the image");
  constexpr std::string_view code = ".text.", shared = ".nv.shared.";
  std::map<std::string, size_t> entries, section_bytes;
  for (unsigned i = 0, count = field<uint16_t>(elf, section_count_at); i < count; ++i) {
    const Section each = section(i);
    refuse_unless(each.name < names.bytes, CUDA_ERROR_INVALID_IMAGE, "bad section name");
    const char *start = elf + names.offset + each.name;
    const std::string name(start, std::find(start, elf + names.offset + names.bytes, '\0'));
    section_bytes[name] = each.bytes;
    if (name.rfind(code, 0) == 0) entries[name.substr(code.size())];
  }
  // From sm_90 on the section begins with the system's own kilobyte, which no limit counts.
  const size_t reserved = built_for >= 90 ? 1024 : 0;
  for (auto &[name, bytes] : entries) {
    bytes = std::max(section_bytes[std::string(shared) + name], reserved) - reserved;
  }
  return {entries, built_for};
}

Image read_ptx(const char *text, int architecture, int driver_version) {
  const char *version = std::strstr(text, ".version"), *target = std::strstr(text, ".target");
  refuse_unless(version, CUDA_ERROR_INVALID_IMAGE, "neither cubin, fatbin nor PTX");
  int major, minor, built_for;
  refuse_unless(target && std::sscanf(version, ".version %d.%d", &major, &minor) == 2 &&
                    std::sscanf(target, ".target sm_%d", &built_for) == 1,
                CUDA_ERROR_INVALID_PTX, "PTX without a version or a target");
  refuse_unless(major * 10 + minor <= newest_ptx(driver_version),
                CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "PTX newer than the driver");
  refuse_unless(built_for <= architecture, CUDA_ERROR_NO_BINARY_FOR_GPU, "PTX for a newer card");
  std::map<std::string, size_t> entries;
  constexpr std::string_view directive = ".entry";
  for (const char *at = text; (at = std::strstr(at, directive.data()));) {
    at += directive.size();
    at += std::strspn(at, " \t\r\n");
    entries[std::string(at, std::strcspn(at, " \t\r\n("))];
  }
  return {entries, built_for};
}

Image read_fatbin(const char *fatbin, int architecture) {
  constexpr int header_bytes_at = 6, payload_bytes_at = 8;
  constexpr int member_header_bytes_at = 4, member_architecture_at = 28;
  constexpr uint16_t ptx_kind = 1;
  int newest = 0;
  uint64_t at = field<uint16_t>(fatbin, header_bytes_at);
  for (const uint64_t end = at + field<uint64_t>(fatbin, payload_bytes_at); at < end;) {
    const int built_for = field<int32_t>(fatbin, at + member_architecture_at);
    const bool is_ptx = field<uint16_t>(fatbin, at) == ptx_kind;
    if (is_ptx ? built_for <= architecture : cubin_runs_on(built_for, architecture))
      newest = std::max(newest, built_for);
    const uint64_t next = at + field<uint32_t>(fatbin, at + member_header_bytes_at) +
                          field<uint64_t>(fatbin, at + payload_bytes_at);
    refuse_unless(next > at, CUDA_ERROR_INVALID_IMAGE, "damaged fatbin");
    at = next;
  }
  refuse_unless(newest, CUDA_ERROR_NO_BINARY_FOR_GPU, "fatbin for other architectures");
  return {std::nullopt, newest};
}

}  // namespace

Image read_image(const void *data, int architecture, int driver_version) {
  const char *image = &non_null(static_cast<const char *>(data));
  if (std::strncmp(image, "\177ELF", 4) == 0) return read_cubin(image, architecture);
  if (std::strncmp(image, "\x50\xed\x55\xba", 4) == 0) return read_fatbin(image, architecture);
  return read_ptx(image, architecture, driver_version);
}

}  // namespace cusim
