-- Reads cases from the file arg[1], and writes the state after each of their steps to arg[2].
vim.cmd('set expandtab shiftwidth=2 tabstop=4 nowrap noswapfile nomore report=9999')
vim.cmd('imapclear | omapclear | xunmap an| xunmap in')
-- With no one to take its messages, Neovim waits a second after each.
vim.ui_attach(vim.api.nvim_create_namespace(''), { ext_messages = true }, function() end)

local function press(keys)
  pcall(vim.api.nvim_feedkeys, vim.keycode(keys), 'tx', false)
end

local results = {}
for index, case in ipairs(vim.json.decode(vim.fn.readblob(arg[1]))) do
  vim.cmd('enew | setlocal buftype=nofile bufhidden=wipe undolevels=-1')
  vim.api.nvim_buf_set_lines(0, 0, -1, true, vim.split(case.text:sub(1, -2), '\n'))
  vim.cmd('setlocal undolevels=1000')
  for name in ('aqw-0123456789/'):gmatch('.') do
    vim.fn.setreg(name, name == '/' and '' or {})
  end
  vim.fn.setcharsearch({ char = '' })
  local states = {}
  for step, keys in ipairs(case.steps) do
    press(keys)
    local lines = vim.api.nvim_buf_get_lines(0, 0, -1, true)
    local row, column = unpack(vim.api.nvim_win_get_cursor(0))
    -- A few commands leave the caret past the line's end until the next key.
    column = math.min(column, math.max(vim.fn.match(lines[row], '.$'), 0))
    lines[row] = lines[row]:sub(1, column) .. '‸' .. lines[row]:sub(column + 1)
    states[step] = table.concat(lines, '\n')
  end
  results[index] = states
end
vim.fn.writefile({ vim.json.encode(results) }, arg[2])
