package org.apache.maven.execution;

/** Stands for Maven's class while the extension compiles. */
public class MojoExecutionEvent {}
