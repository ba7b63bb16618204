package dev.pghush.rules;

/** Whether rules act or only count. */
public enum Mode {
    ENFORCE,
    OBSERVE
}
