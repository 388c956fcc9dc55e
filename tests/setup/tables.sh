# The programs that the tests of tables, models and the toolsmith's kit run.
need spin rumur groff-base gcc libc6-dev default-jdk-headless libxml2-utils xsltproc graphviz chromium python3 python3-pip
# Statecharts are held against Qt's SCXML interpreter, and `script` gives `simulate` a terminal.
need g++ pkg-config qt6-base-dev qt6-scxml-dev libqt6scxml6-bin bsdutils
# The C of a design is built by two compilers and for a Cortex-M0, and its Java's tests run on JUnit.
need clang gcc-arm-none-eabi qemu-system-arm junit5
# The first use fetches NuSMV; `-h` then exits with 2.
tests/tools/nusmv -h >/dev/null 2>&1 || [[ $? != 125 ]]
