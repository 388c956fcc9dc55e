# The programs and sources that the tests of Java run and read.
need openjdk-17-jdk-headless openjdk-17-source junit4 z3 libxml2-utils unzip spin gcc libc6-dev
need junit5 maven libmaven-dependency-plugin-java gradle
