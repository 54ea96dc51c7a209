function build(prefix, varargin)
%BUILD Compile the MEX gateway, with mex in MATLAB and mkoctfile in Octave.
%   CUFERRY.BUILD() uses the library that CUFERRY_LIBRARY names, or else the one that came in the same archive, or
%   the one that `make` built in this checkout, or one installed in /usr/local or /usr. It needs a C++17 compiler.
%
%   CUFERRY.BUILD(PREFIX) uses the library installed in PREFIX; '' searches as above.
%
%   CUFERRY.BUILD(PREFIX, FLAG, ...) also passes flags to the compiler driver, such as '-v', or '-R2017b' or
%   '-R2018a' to choose the complex API.
%
%   The gateway and a copy of the library go inside the +cuferry folder, which can then be moved. A gateway that has
%   been used stays loaded, so restart after building again.
%
%   See also CUFERRY.PDIST2.
if nargin < 1
    prefix = '';
end
if exist('OCTAVE_VERSION', 'builtin')
    warning('off', 'Octave:shadowed-function', 'local');  % Octave takes cuferry.sort for a rival of its own
end
package = fileparts(mfilename('fullpath'));
binding = fileparts(package);
[library, linked, include] = findLibrary(char(prefix), binding);

% Both drivers hand their arguments to a shell, so they get only plain names, in a folder of their own.
anchorSearchPath();
work = tempname();
mkdir(work);
home = pwd();
cleanUp = onCleanup(@() leave(home, work));
copyFiles(include, '*cuferry.h*', work);
copyFiles(fullfile(include, 'cuferry'), '*.hpp', fullfile(work, 'cuferry'));
sources = copyFiles(fullfile(binding, 'src'), '*.cpp', work);
copyFiles(fullfile(binding, 'src'), '*.hpp', work);
if ispc()
    copyFile(linked, work, 'cuferry.lib');
    linking = {};
else
    copyFile(linked, work, 'libcuferry.so');
    writeFile(fullfile(work, 'link.txt'), '-rpath $ORIGIN');
    linking = {'-ldl'};
end
cd(work);
writeFile('whole.cpp', sprintf('#include "%s"\n', sources{:}));  % so that the headers are compiled only once
compile([varargin, {'whole.cpp', '-I.', '-L.', '-lcuferry'}, linking]);

internal = fullfile(package, '+internal');
copyFile(library, internal, cuferry.internal.libraryName());
copyFile(fullfile(work, ['native.' mexext()]), internal, ['native.' mexext()]);
cd(home);
rehash();
end

function [library, linked, include] = findLibrary(prefix, binding)
checkout = fileparts(fileparts(binding));
if ~isempty(prefix)
    prefixes = {absolute(prefix)};
elseif ispc()
    prefixes = {binding};
else
    prefixes = {binding, fullfile(checkout, 'build', 'cmake'), '/usr/local', '/usr'};
end
folders = {'lib', 'lib64', 'lib/x86_64-linux-gnu'};
if ispc()
    folders = {'bin'};
end
libraries = {};
for k = 1:numel(prefixes)
    libraries = [libraries, fullfile(prefixes{k}, folders, cuferry.internal.libraryName())]; %#ok<AGROW>
end
if isempty(prefix) && ~isempty(getenv('CUFERRY_LIBRARY'))
    libraries = {absolute(getenv('CUFERRY_LIBRARY'))};
end
library = firstFile(libraries);
above = fileparts(fileparts(library));
linked = library;
if ispc()
    linked = firstFile({fullfile(above, 'lib', 'cuferry.lib')});
end
include = fileparts(firstFile(fullfile({above, fileparts(above), binding, checkout}, 'include', 'cuferry.hpp')));
end

function anchorSearchPath()
% Octave drops a relative entry, such as the one for this package, when the current folder changes.
entries = strsplit(path(), pathsep());
for entry = entries(~cellfun(@isAbsolute, entries) & ~strcmp(entries, '.'))
    rmpath(entry{1});
    addpath(absolute(entry{1}));
end
end

function yes = isAbsolute(path)
yes = ~isempty(regexp(path, '^([/\\~]|[A-Za-z]:[/\\])', 'once'));
end

function path = absolute(path)
if ~isAbsolute(path)
    path = fullfile(pwd(), path);
end
end

function file = firstFile(candidates)
found = candidates(cellfun(@isfile, candidates));
if isempty(found)
    error('cuferry:build', ['None of these files exists: %s. Unpack the whole of cuferry''s MATLAB archive, or ' ...
        'run make, or give cuferry.build an installation.'], strjoin(candidates, ', '));
end
file = found{1};
end

function compile(inputs)
if exist('OCTAVE_VERSION', 'builtin')
    if ~ispc()
        inputs = [{'-Wl,@link.txt'}, inputs];
    end
    [output, status] = mkoctfile('--mex', '-std=c++17', '-o', 'native.mex', inputs{:});
    if status ~= 0
        error('cuferry:build', 'mkoctfile failed. It needs a C++17 compiler and Octave''s headers. %s', output);
    end
    return
end
if ~any(strncmp(inputs, '-R20', 4))
    inputs = [{'-R2018a'}, inputs];
end
if isunix()
    flags = {'CXXFLAGS=$CXXFLAGS -std=c++17', 'LDFLAGS=$LDFLAGS -Wl,@link.txt'};
else
    % MinGW reads only the first, and Visual Studio only the second.
    flags = {'CXXFLAGS=$CXXFLAGS -std=c++17', 'COMPFLAGS=$COMPFLAGS /std:c++17'};
end
mex(flags{:}, '-output', 'native', inputs{:});
end

function names = copyFiles(from, pattern, to)
if ~isfolder(to)
    mkdir(to);
end
cd(from);  % so that nothing in the folder's own name is taken for a pattern
listing = dir(pattern);
names = {listing.name};
for k = 1:numel(names)
    copyFile(fullfile(from, names{k}), to, names{k});
end
end

function copyFile(source, folder, name)
% Octave's copyfile goes through a shell. Deleting first keeps the old file intact for a process that has it loaded.
file = openFile(source, 'r');
bytes = fread(file, Inf, '*uint8');
fclose(file);
cd(folder);
if isfile(name)
    delete(name);
end
writeFile(fullfile(folder, name), bytes);
end

function writeFile(path, bytes)
file = openFile(path, 'w');
written = fwrite(file, bytes);
if fclose(file) ~= 0 || written ~= numel(bytes)
    error('cuferry:build', 'Cannot write all of %s.', path);
end
end

function file = openFile(path, mode)
[file, problem] = fopen(path, mode);
if file < 0
    error('cuferry:build', 'Cannot open %s: %s.', path, problem);
end
end

function leave(home, work)
if exist('OCTAVE_VERSION', 'builtin')
    warning('off', 'Octave:shadowed-function', 'local');
    confirm_recursive_rmdir(false, 'local');
end
cd(home);
rmdir(work, 's');
end
