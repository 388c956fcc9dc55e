//! Analyses of Java.
