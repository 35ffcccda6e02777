# Shortens the build of llama.cpp in local-model.sh. A model's time goes to the kernels of ggml,
# which keep their full optimization; the code around them takes far longer to optimize than to run.
function(shorten_build)
    set(targets llama llama-common mtmd server-context llama-server)
    foreach(target ${targets} cpp-httplib)
        target_compile_options(${target} PRIVATE -O0)
    endforeach()
    # These go through the whole vocabulary for each token.
    set_source_files_properties(src/llama-grammar.cpp src/llama-sampler.cpp
        TARGET_DIRECTORY llama PROPERTIES COMPILE_OPTIONS -O1)

    # Files that include the same large headers are compiled as one, but for those that repeat the
    # name of a static function in another.
    set_target_properties(${targets} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    file(GLOB architectures src/models/*.cpp tools/mtmd/models/*.cpp)
    file(GLOB core src/llama-*.cpp common/*.cpp tools/server/*.cpp)
    file(GLOB templates common/jinja/*.cpp)
    foreach(group architectures core templates)
        list(FILTER ${group} EXCLUDE REGEX
            "/(src/models/(gemma4|qwen3next)|llama-kv-cache|hf-cache|chat-auto-parser-generator)[.]cpp$")
        set_source_files_properties(${${group}}
            TARGET_DIRECTORY ${targets} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()
cmake_language(DEFER CALL shorten_build)
