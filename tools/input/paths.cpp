// Paths as strings, through std::filesystem.
#include "tools/input/paths.h"

#include <algorithm>
#include <filesystem>
#include <memory>

namespace weft::tools {
namespace {

namespace fs = std::filesystem;

#ifdef _WIN32

// Only char8_t is sure to be read as UTF-8. A name in another encoding leads to no file.
fs::path as_path(std::string_view text) try {
  return std::u8string(text.begin(), text.end());
} catch (const fs::filesystem_error &) {
  return text;
}

// MinGW's generic_string() and absolute() would turn //server/share into /server/share.
std::string as_text(const fs::path &path) {
  const std::u8string native = path.u8string();
  std::string text(native.begin(), native.end());
  std::ranges::replace(text, '\\', '/');
  return text;
}

fs::path whole_path(const fs::path &path) {
  const std::unique_ptr<wchar_t, void (*)(void *)> whole(_wfullpath(nullptr, path.c_str(), 0),
                                                         std::free);
  return whole ? whole.get() : path;
}

#else

fs::path as_path(std::string_view text) { return text; }
std::string as_text(const fs::path &path) { return path; }
fs::path whole_path(const fs::path &path) { return fs::absolute(path); }

#endif

} // namespace

std::string folder_of(std::string_view path) { return as_text(as_path(path).parent_path()); }

std::string file_name_of(std::string_view path) { return as_text(as_path(path).filename()); }

std::string path_in(std::string_view folder, std::string_view name) {
  return as_text(as_path(folder) / as_path(name));
}

std::string absolute_path(std::string_view path) { return as_text(whole_path(as_path(path))); }

std::string normal_path(std::string_view path) { return as_text(as_path(path).lexically_normal()); }

std::optional<std::string> path_below(std::string_view folder, std::string_view path) {
  const fs::path rest =
      as_path(path).lexically_normal().lexically_relative(as_path(folder).lexically_normal());
  if (rest.empty() || rest == "." || *rest.begin() == "..")
    return std::nullopt;
  return as_text(rest);
}

std::string resolve_links(std::string_view path) {
#ifdef _WIN32
  return absolute_path(path); // MinGW's library does not know links
#else
  // weakly_canonical() alone stops at a link whose target is missing.
  constexpr int most_links = 40;
  std::error_code error;
  fs::path end = fs::absolute(as_path(path), error);
  for (int i = 0; i < most_links && fs::is_symlink(end, error); ++i)
    end = end.parent_path() / fs::read_symlink(end, error);
  const fs::path resolved = fs::weakly_canonical(end, error);
  return as_text(error ? end : resolved);
#endif
}

void make_folders(std::string_view path) {
  if (std::error_code error; !fs::create_directories(as_path(path), error) && error)
    throw std::system_error(error, "cannot make the folder " + std::string(path));
}

void remove_folder(std::string_view path) {
  std::error_code ignored;
  fs::remove_all(as_path(path), ignored);
}

void copy_permissions(std::string_view from, std::string_view to) {
  std::error_code error;
  const fs::perms permissions = fs::status(as_path(from), error).permissions();
  if (!error)
    fs::permissions(as_path(to), permissions & fs::perms::all, error);
}

std::error_code replace_file(std::string_view from, std::string_view to) {
  std::error_code error;
  fs::rename(as_path(from), as_path(to), error);
  return error;
}

} // namespace weft::tools
