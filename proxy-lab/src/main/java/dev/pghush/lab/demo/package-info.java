/** The demo, and its scenario. */
@NullMarked
package dev.pghush.lab.demo;

import org.jspecify.annotations.NullMarked;
