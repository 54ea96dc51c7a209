function name = libraryName()
%LIBRARYNAME The name of the native library's file on this system.
if ispc()
    name = 'cuferry.dll';
else
    name = 'libcuferry.so.0';
end
end
