# Configures only if the build would accept the oneDNN that it finds.
cmake_minimum_required(VERSION 3.21)
project(dnnb_probe LANGUAGES C)
include(../../cmake/OneDNN.cmake)
