package org.apache.maven.eventspy;

/** Stands for Maven's class while the extension compiles: a wrapper may not have fetched Maven yet. */
public abstract class AbstractEventSpy {
    public void onEvent(Object event) throws Exception {}
}
