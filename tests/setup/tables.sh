# The programs that the tests of tables, models and the toolsmith's kit run.
need spin gcc libc6-dev default-jdk-headless libxml2-utils xsltproc graphviz chromium python3 python3-pip
# The first use fetches NuSMV; `-h` then exits with 2.
tests/tools/nusmv -h >/dev/null 2>&1 || [[ $? != 125 ]]
