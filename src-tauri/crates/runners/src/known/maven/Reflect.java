package umpire;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Arrays;

/** Reaches Maven and its plugins, of any version, without their classes. */
final class Reflect {
    /** Follows a chain of getters. */
    @SuppressWarnings("unchecked")
    static <T> T get(Object from, String... properties) {
        for (String property : properties) from = call(from, "get" + property);
        return (T) from;
    }

    static Object call(Object target, String name, String... arguments) {
        try {
            Class<?>[] types = new Class<?>[arguments.length];
            Arrays.fill(types, String.class);
            Method method = target.getClass().getMethod(name, types);
            method.setAccessible(true);
            return method.invoke(target, (Object[]) arguments);
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException("Umpire cannot call " + name, error);
        }
    }

    /** A goal's parameter, or null if this version has none of the name. */
    @SuppressWarnings("unchecked")
    static <T> T parameter(Object goal, String name) {
        Field field = field(goal, name);
        try {
            return field == null ? null : (T) field.get(goal);
        } catch (IllegalAccessException error) {
            throw new IllegalStateException("Umpire cannot read " + name, error);
        }
    }

    static void setParameter(Object goal, String name, Object value) {
        Field field = field(goal, name);
        try {
            if (field != null) field.set(goal, value);
        } catch (IllegalAccessException error) {
            throw new IllegalStateException("Umpire cannot set " + name, error);
        }
    }

    private static Field field(Object goal, String name) {
        for (Class<?> type = goal.getClass(); type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (!field.getName().equals(name)) continue;
                field.setAccessible(true);
                return field;
            }
        }
        return null;
    }
}
