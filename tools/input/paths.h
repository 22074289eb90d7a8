// Paths as strings, and the calls on folders. A path that is returned has "/" between its parts, on
// Windows too.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace weft::tools {

std::string folder_of(std::string_view path); // empty for the working folder
std::string file_name_of(std::string_view path);
std::string path_in(std::string_view folder, std::string_view name); // `name` may be absolute
std::string absolute_path(std::string_view path);
// Without "./", doubled slashes and the like.
std::string normal_path(std::string_view path);
// The rest of `path` after `folder`, if its spelling puts it inside that folder.
std::optional<std::string> path_below(std::string_view folder, std::string_view path);
// The absolute path that links lead to, whether or not a file is there.
std::string resolve_links(std::string_view path);

// Makes the folder and those above it. Throws std::system_error.
void make_folders(std::string_view path);
// Both do nothing where they fail.
void remove_folder(std::string_view path); // with all that it holds
void copy_permissions(std::string_view from, std::string_view to);
// Renames a file. Unlike rename() on Windows, it replaces one that is at `to`.
std::error_code replace_file(std::string_view from, std::string_view to);

} // namespace weft::tools
