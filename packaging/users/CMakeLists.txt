# A CMake project that uses an installed Weft.
cmake_minimum_required(VERSION 3.18)
project(weft_users C CXX)
find_package(Weft 0.1 REQUIRED)

foreach(library weft static)
  foreach(language c cpp)
    add_executable(${library}-${language} user.${language})
    target_link_libraries(${library}-${language} Weft::${library})
  endforeach()
endforeach()
