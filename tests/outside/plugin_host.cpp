// Loads dnnb late, as Python would: the system's libstdc++ is in the process already. The thread outlives dlclose.
#include <dlfcn.h>
#include <iostream>
#include <thread>

#include <dnnb/dnnb.h>

static bool use(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library) {
        std::cerr << dlerror() << '\n';
        return false;
    }
    const auto synchronize =
        reinterpret_cast<decltype(&dnnb_stream_synchronize)>(dlsym(library, "dnnb_stream_synchronize"));
    return synchronize && synchronize(nullptr) == DNNB_OK && dlclose(library) == 0;
}

int main(int argc, char **argv)
{
    bool right = false;
    std::thread([&] { right = argc == 2 && use(argv[1]); }).join();
    return right ? 0 : 1;
}
